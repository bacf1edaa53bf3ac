"""The report: one offline HTML file, and its figures and tables as files of their own."""
