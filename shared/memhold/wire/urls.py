"""The paths that the server and the client agree on."""

UC = "/api/2.1/unity-catalog"
STORES = f"{UC}/memory-stores"
STORE = STORES + "/{full_name}"
MEMHOLD = "/api/memhold/v1"
# The reference's, OpenAI's, and the two that `DatabricksOpenAI` calls.
CONVERSATION_PREFIXES = (UC, "/v1", "/ai-gateway/mlflow/v1", "/serving-endpoints")
NATIVE = MEMHOLD + "/stores/{full_name}"
IMPORT = f"{NATIVE}/import"
BLOCK_MEMORY = "/api/memory"
