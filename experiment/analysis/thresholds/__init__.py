"""What a protocol's [comparison] adds to the tables and the report. `report.ComparisonReport` is its interface."""
