version: v2
modules:
  - path: protos
lint:
  use:
    - STANDARD
# `buf breaking` compares the public protos with protos/public.binpb. See docs/gateway.md.
breaking:
  use:
    - FILE
