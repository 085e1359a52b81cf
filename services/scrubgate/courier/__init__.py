"""The main container of a job's pod. It alone has the vault's credential, and may use the network."""
