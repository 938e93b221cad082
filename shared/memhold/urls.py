"""The paths that the server and the client agree on."""

UC = "/api/2.1/unity-catalog"
STORES = f"{UC}/memory-stores"
STORE = STORES + "/{full_name}"
MEMHOLD = "/api/memhold/v1"
BLOCK_MEMORY = "/api/memory"
