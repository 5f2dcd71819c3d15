from support.own_files import own  # noqa: F401
