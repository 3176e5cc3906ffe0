"""The peer: DINOv2-small, mean patch token, short side at most 224 px, cosine distance in a flat FAISS index.

Run as a script, it serves searches as anylight does: python peer.py ENGINE PORT
"""

import io
import sys
from pathlib import Path

import faiss
import numpy as np
from PIL import Image

from anylight.settings import cores

IMAGENET_MEAN, IMAGENET_STD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
WORK = Path(".work")
ENGINES = ("torch", "onnx", "int8")


def _model():
    import torch
    from transformers import AutoModel

    class MeanPatch(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = AutoModel.from_pretrained("facebook/dinov2-small")

        def forward(self, pixels):
            return self.model(pixel_values=pixels).last_hidden_state[:, 1:].mean(dim=1)

    return MeanPatch().eval()


def _exported(engine):
    """A fixed 224 px square, which lets onnxruntime fold the most."""
    WORK.mkdir(exist_ok=True)
    plain, path = WORK / "peer-onnx.onnx", WORK / f"peer-{engine}.onnx"
    if not plain.exists():
        import torch

        torch.onnx.export(
            _model(), (torch.zeros(1, 3, 224, 224),), plain, input_names=["pixels"], external_data=False, verbose=False
        )
    if not path.exists():
        import onnx
        from onnxruntime.quantization import quantize_dynamic

        model = onnx.load(plain)
        del model.graph.value_info[:]
        quantize_dynamic(model, path, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
    return str(path)


class Peer:
    def __init__(self, engine="torch", threads=None):
        self.square = engine != "torch"
        if engine == "torch":
            import torch

            torch.set_num_threads(threads or cores())
            model = _model()
            self.run = torch.inference_mode()(lambda pixels: model(torch.from_numpy(pixels)).numpy())
        else:
            import onnxruntime

            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = threads or cores()
            session = onnxruntime.InferenceSession(_exported(engine), options)
            self.run = lambda pixels: session.run(None, {"pixels": pixels})[0]

    def embed(self, data):
        image = Image.open(io.BytesIO(data))
        image.draft("RGB", (224, 224))
        scale = min(1, 224 / min(image.size))
        size = (224, 224) if self.square else [round(side * scale / 14) * 14 for side in image.size]
        pixels = np.asarray(image.convert("RGB").resize(size, Image.Resampling.BICUBIC), np.float32) / 255
        vector = self.run(np.ascontiguousarray(((pixels - IMAGENET_MEAN) / IMAGENET_STD).transpose(2, 0, 1)[None]))[0]
        return vector / np.linalg.norm(vector)


def serve(engine, port, threads=None):
    import uvicorn
    from fastapi import FastAPI, UploadFile

    peer, app, index = Peer(engine, threads), FastAPI(), faiss.IndexFlatIP(384)
    # A flat index costs the same whatever it holds.
    index.add(np.random.default_rng(0).standard_normal((1000, 384), np.float32))
    faiss.omp_set_num_threads(1)

    @app.get("/healthz")
    def health():
        return {}

    @app.post("/v1/search")
    def search(image: UploadFile):
        scores, ids = index.search(peer.embed(image.file.read())[None], 3)
        return {"matches": [{"label": str(n), "score": float(s)} for n, s in zip(ids[0], scores[0], strict=True)]}

    uvicorn.run(app, port=port, log_level="warning")


if __name__ == "__main__":
    serve(sys.argv[1], *map(int, sys.argv[2:]))
