"""A job as steps that share nothing but a vault, so that any machine can run any of them."""
