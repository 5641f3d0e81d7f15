"""Quality control: ranking annotations and fits, deciding on them, and comparing raters."""
