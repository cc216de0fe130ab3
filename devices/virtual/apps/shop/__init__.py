"""A small shop, with the awkward parts that automation meets in real apps."""
