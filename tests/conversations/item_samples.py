"""One item of each type, with the fields that OpenAI's types require apart from `id` and `status`."""

CALL = {"call_id": "call_1"}

SAMPLES = {
    "message": {
        "role": "user",
        "content": [
            {"type": "input_text", "text": "What is this?"},
            {"type": "input_image", "detail": "low", "image_url": "data:image/png;base64,AAAA"},
            {"type": "input_file", "file_id": "file_1"},
        ],
    },
    "function_call": CALL | {"name": "weather", "arguments": '{"city": "Oslo"}'},
    "function_call_output": CALL | {"output": "rain"},
    "custom_tool_call": CALL | {"name": "sql", "input": "select 1"},
    "custom_tool_call_output": CALL | {"output": "1"},
    "reasoning": {"summary": [{"type": "summary_text", "text": "Thinking"}], "encrypted_content": "gAAA"},
    "compaction": {"encrypted_content": "gAAA"},
    "file_search_call": {"queries": ["refunds"], "results": [{"file_id": "file_1", "score": 0.25}]},
    "web_search_call": {"action": {"type": "search", "query": "weather"}},
    "image_generation_call": {"result": "AAAA"},
    "code_interpreter_call": {"container_id": "cntr_1", "code": "1 + 1", "outputs": None},
    "computer_call": CALL | {"pending_safety_checks": [], "action": {"type": "screenshot"}},
    "computer_call_output": CALL | {"output": {"type": "computer_screenshot", "file_id": "file_1"}},
    "local_shell_call": CALL | {"action": {"type": "exec", "command": ["ls"], "env": {}}},
    "local_shell_call_output": {"output": "a.txt"},
    "shell_call": CALL | {"action": {"commands": ["ls"]}},
    "shell_call_output": CALL | {"output": [{"stdout": "", "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}]},
    "apply_patch_call": CALL | {"operation": {"type": "delete_file", "path": "a.txt"}},
    "apply_patch_call_output": CALL,
    "tool_search_call": {"arguments": {"query": "mail"}, "execution": "server"},
    "tool_search_output": {"tools": [], "execution": "server"},
    "additional_tools": {"role": "developer", "tools": []},
    "configuration_update": {"reasoning": {"effort": "low"}},
    "program": CALL | {"code": "1 + 1", "fingerprint": "f"},
    "program_output": CALL | {"result": "2"},
    "mcp_list_tools": {"server_label": "docs", "tools": [{"name": "search", "input_schema": {}}]},
    "mcp_approval_request": {"server_label": "docs", "name": "search", "arguments": "{}"},
    "mcp_approval_response": {"approval_request_id": "mcpr_1", "approve": True},
    "mcp_call": {"server_label": "docs", "name": "search", "arguments": "{}"},
}
