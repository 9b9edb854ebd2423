"""Harbor's jobs and Inspect's logs, read as a table of trials. Neither tool is needed."""
