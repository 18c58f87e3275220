"""The terminal, HTML, JUnit and Markdown views. They show a report and decide nothing."""
