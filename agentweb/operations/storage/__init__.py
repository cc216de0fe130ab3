"""The store of files that a team's hosts share: Postgres and, if one is named, an S3 bucket."""
