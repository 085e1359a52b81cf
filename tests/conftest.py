from hypothesis import settings

# Property tests draw the same examples on every run, and speed is the benchmarks' business.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
