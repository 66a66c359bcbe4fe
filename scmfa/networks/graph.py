"""Writing an ONNX graph, node by node."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from onnx import TensorProto, helper, numpy_helper

FLOAT = TensorProto.FLOAT
_RUNTIME_OPERATORS = {"FastGelu", "BiasGelu", "MatMulIntegerToFloat", "MultiHeadAttention"}
_PAGE = 4096  # bytes


class Graph:
    """A graph under construction. `graph("Add", x, 1.0)` adds a node and returns the name of its output.

    Parameters
    ----------
    weights : binary file
        Where large constants go as they come, beside the graph. So a network is never in memory as a whole, and the
        runtime can map the file.
    """

    def __init__(self, weights: BinaryIO) -> None:
        self._weights = weights
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        """Add a node with `count` outputs. An input is a name, "" to leave it out, or a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        outputs = [f"{operator}{len(self._nodes)}.{i}" for i in range(count)]
        domain = "com.microsoft" if operator in _RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs

    def input(self, name: str, dtype: type, shape: list[int | str]) -> str:
        """Declare an input. A string in `shape` is a length that may vary."""
        self._inputs.append(
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
        )
        return name

    def save(self, path: Path, outputs: list[str]) -> None:
        """Write the graph, with these float32 outputs."""
        declared = [helper.make_tensor_value_info(name, FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, path.stem, self._inputs, declared, self._constants)
        versions = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        path.write_bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())

    def _constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"constant{len(self._constants)}"
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        if array.nbytes <= _PAGE:
            tensor = numpy_helper.from_array(array, name)
        else:
            self._weights.write(bytes(-self._weights.tell() % _PAGE))
            tensor = TensorProto(name=name, dims=array.shape, data_type=helper.np_dtype_to_tensor_dtype(array.dtype))
            tensor.data_location = TensorProto.EXTERNAL
            place = {"location": Path(self._weights.name).name, "offset": self._weights.tell(), "length": array.nbytes}
            for key, entry in place.items():
                tensor.external_data.add(key=key, value=str(entry))
            self._weights.write(array.tobytes())
        self._constants.append(tensor)
        return name
