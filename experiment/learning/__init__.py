"""Learning a movement from demonstrations: NumPy arrays in, arrays out.

`model`, `selection`, `orientation` and `model_file` work on whole demonstrations. Their parts can be used alone:
`mixture`, `em`, `regression` and `tpgmm`; `hsmm`, `forward` and `tracking`; and `recognition`.
"""
