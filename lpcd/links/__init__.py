"""Link scorers."""
