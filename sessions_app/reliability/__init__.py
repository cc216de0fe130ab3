"""Why an app failed and how it performs: reports, readings, stress and recordings."""
