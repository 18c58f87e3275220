"""What the drawn suites show: anatomy, screens, paper and slides."""
