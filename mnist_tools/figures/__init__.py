"""Pictures for people: sheets to print, contact sheets, stages, curves and confusion matrices."""
