"""A delivery as its callers see it: the job, the package, and what the deal keeps."""
