"""The procedure that makes a picture evidence of a build."""
