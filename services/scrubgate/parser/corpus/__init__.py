"""Opens the source of `corpus prepare`, in a confined process of its own."""
