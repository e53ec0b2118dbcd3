"""`memtest studio`: a web server and its page. What it knows of workflows is in `_commands/authoring`."""
