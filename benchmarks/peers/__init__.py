"""The products that Memhold is measured beside."""
