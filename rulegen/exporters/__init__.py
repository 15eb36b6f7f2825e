"""Export rules as Python, SQL, JavaScript, PMML, a dbt model or an Excel workbook."""
