"""The studio: a local page over the commands' workflows.

`server` and `api` stay light, and hand all work on sound to `tasks`, in processes of their own.
"""
