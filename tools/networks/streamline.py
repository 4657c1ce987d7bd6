"""Rewrites the steps of an 8-bit network that onnxruntime is slow at. The results stay the same."""

import numpy as np
import onnx
from onnx.helper import make_node, make_tensor_value_info
from onnx.numpy_helper import from_array, to_array

_CHANNELS_FIRST, _CHANNELS_LAST = [0, 3, 1, 2], [0, 2, 3, 1]


class _Editor:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.graph = graph
        self.makers = {name: node for node in graph.node for name in node.output}
        self.readers = {name: node for node in graph.node for name in node.input}
        self.stored = {each.name: each for each in graph.initializer}
        self._added: list[onnx.NodeProto] = []
        self._count = 0

    def _name(self) -> str:
        self._count += 1
        return f"streamlined_{self._count}"

    def stored_behind(self, name: str) -> list[str]:
        """A quantised weight's steps, scale and zero; or the weight itself."""
        return list(self.makers[name].input) if name in self.makers else [name]

    def constant(self, values: object) -> str:
        self.graph.initializer.append(from_array(np.asarray(values), name := self._name()))
        return name

    def add(self, kind: str, *inputs: str, **attributes: object) -> str:
        self._added.append(make_node(kind, inputs, [name := self._name()], **attributes))
        return name

    def replace(self, nodes: list[onnx.NodeProto]) -> None:
        """A chain of nodes, by those added since the last time."""
        self._added[-1].output[0] = nodes[-1].output[0]
        at = list(self.graph.node).index(nodes[0])
        for node in nodes:
            self.graph.node.remove(node)
        for node in reversed(self._added):
            self.graph.node.insert(at, node)
        self._added = []


def paired(kernels: np.ndarray) -> np.ndarray:
    """The first layer's kernels, to make two neighbouring cells from two groups of four pixels."""
    wide = np.zeros((2, len(kernels), 8, 3, 3), kernels.dtype)
    wide[0, :, 3:6] = wide[1, :, 5:8] = kernels.transpose(0, 3, 1, 2)
    return wide.reshape(-1, 2, 12, 3).transpose(0, 2, 3, 1)


def unpaired(kernels: np.ndarray) -> np.ndarray:
    wide = kernels.transpose(0, 3, 1, 2).reshape(2, -1, 8, 3, 3)
    return wide[0, :, 3:6].transpose(0, 2, 3, 1)


def _take_bytes(editor: _Editor) -> None:
    """A picture as it lies in memory is already the first layer's input in eight bits. It is read
    as four pixels a cell, since the fast kernels need a multiple of four channels."""
    chain = [editor.readers["pixels"]]
    while chain[-1].op_type != "Conv":
        chain.append(editor.readers[chain[-1].output[0]])
    first, rounding = chain[-1], editor.readers[chain[-1].output[0]]
    mean, scale = (to_array(editor.stored[node.input[1]]) for node in chain[:2])
    given = editor.graph.input[0]
    sides = [each.dim_param or each.dim_value for each in given.type.tensor_type.shape.dim[2:]]
    given.CopyFrom(make_tensor_value_info("pixels", onnx.TensorProto.UINT8, [1, *sides, 3]))
    cells = editor.add("Reshape", "pixels", editor.constant([0, 0, -1, 12]))
    cells = editor.add(
        "DequantizeLinear",
        editor.add("Transpose", cells, perm=_CHANNELS_FIRST),
        editor.constant(scale),
        editor.constant(mean.astype(np.uint8)),
    )
    for name in (each for source in first.input[1:] for each in editor.stored_behind(source)):
        values = to_array(editor.stored[name])
        values = paired(values) if values.ndim == 4 else np.tile(values, 2)
        editor.stored[name].CopyFrom(from_array(values, name))
    cells = editor.add(
        "Conv", cells, *first.input[1:], name=first.name, strides=[2, 1], pads=[1, 1, 1, 0]
    )
    cells = editor.add("QuantizeLinear", cells, *rounding.input[1:])
    cells = editor.add("Transpose", cells, perm=_CHANNELS_LAST)
    cells = editor.add("Reshape", cells, editor.constant([0, 0, -1, len(values) // 2]))
    editor.add("Transpose", cells, perm=_CHANNELS_FIRST)
    editor.replace([*chain, rounding])


def _double_by_copying(editor: _Editor, resize: onnx.NodeProto) -> None:
    """Whole cells and rows are copied, where Resize works out each byte's place."""
    source = editor.makers[resize.input[0]].input[0]
    cells = editor.add("Transpose", source, perm=_CHANNELS_LAST)
    rows = editor.add("Concat", cells, cells, axis=3)
    rows = editor.add("Concat", rows, rows, axis=2)
    shape = editor.add("Mul", editor.add("Shape", cells), editor.constant([1, 2, 2, 1]))
    editor.add("Transpose", editor.add("Reshape", rows, shape), perm=_CHANNELS_FIRST)
    editor.replace([resize, editor.readers[resize.output[0]]])


def _shuffle_by_axes(editor: _Editor, shuffle: onnx.NodeProto) -> None:
    """Moving one axis at a time is several times as fast as DepthToSpace."""
    _, maps, rows, columns = (
        each.dim_value for each in editor.graph.output[0].type.tensor_type.shape.dim
    )
    cells = shuffle.input[0]
    for shape in ([2 * maps, 2, -1], [maps, 2, rows // 2, columns]):
        cells = editor.add("Reshape", cells, editor.constant(shape))
        cells = editor.add("Transpose", cells, perm=[0, 2, 1, 3][: len(shape)])
    editor.add("Reshape", cells, editor.constant([1, maps, rows, columns]))
    editor.replace([shuffle])


def streamline(model: onnx.ModelProto) -> None:
    editor = _Editor(model.graph)
    _take_bytes(editor)
    for node in list(model.graph.node):
        if node.op_type == "Resize":
            _double_by_copying(editor, node)
        elif node.op_type == "DepthToSpace":
            _shuffle_by_axes(editor, node)
    read = {name for node in model.graph.node for name in node.input}
    for unused in [each for each in model.graph.initializer if each.name not in read]:
        model.graph.initializer.remove(unused)
    del model.graph.value_info[:]
