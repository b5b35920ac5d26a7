"""The DT_ types: values, conversions and text forms."""
