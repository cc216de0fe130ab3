"""From compiled names and lines back to the source: R8 mappings and Kotlin's line tables. No VM is asked."""
