"""All that people see of results: the terminal, the HTML report, figures and exports."""
