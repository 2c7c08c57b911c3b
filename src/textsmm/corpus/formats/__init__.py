"""Reading the user's files and folders, one module for each kind."""
