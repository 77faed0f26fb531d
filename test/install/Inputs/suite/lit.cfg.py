import sys

sys.path.append(lit_config.params["kiln"] + "/share/kiln")
import kiln_lit  # noqa: E402

config.name = "Outside"
config.test_exec_root = lit_config.params["output"]
kiln_lit.configure(config)
