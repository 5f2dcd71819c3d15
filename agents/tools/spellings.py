"""The names that other assistants give to arguments that several tools share."""

FILE = "file_path file filename target_file absolute_path relative_path"
FOLDER = f"directory dir dir_path folder target_directory relative_workspace_path {FILE}"
