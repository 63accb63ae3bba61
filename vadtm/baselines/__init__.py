"""Topic models of other libraries, behind the same result type."""
