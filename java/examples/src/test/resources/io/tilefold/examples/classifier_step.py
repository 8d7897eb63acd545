"""Prints classifier_step.properties: one step of Classifier.java, in PyTorch's float64."""

import torch
import torch.nn.functional as F

VOCABULARY, WIDTH, HIDDEN, TOPICS, BATCH, LENGTH = 10, 8, 8, 4, 12, 3
SHAPES = {
    "embedding": (VOCABULARY, WIDTH),
    "scale": (WIDTH,),
    "shift": (WIDTH,),
    "hidden": (WIDTH, HIDDEN),
    "hiddenBias": (1, HIDDEN),
    "output": (HIDDEN, TOPICS),
    "outputBias": (1, TOPICS),
}


def show(name, tensor):
    print(name, "=", " ".join(f"{x:.9g}" for x in tensor.flatten().tolist()))


torch.manual_seed(1)
# Multiples of 1/64 are the same as floats and in decimal.
w = {n: (torch.randint(-64, 65, s).double() / 64).requires_grad_() for n, s in SHAPES.items()}
words = torch.randint(VOCABULARY, (BATCH, LENGTH))
topics = torch.randint(TOPICS, (BATCH,))

normed = F.layer_norm(w["embedding"][words].mean(1), (WIDTH,), w["scale"], w["shift"], 1e-5)
# Neureka's relu leaks.
hidden = F.leaky_relu(normed @ w["hidden"] + w["hiddenBias"], 0.01)
loss = F.cross_entropy(hidden @ w["output"] + w["outputBias"], topics)
loss.backward()

print("# Printed by classifier_step.py, with PyTorch", torch.__version__)
print("sizes =", VOCABULARY, WIDTH, HIDDEN, TOPICS, BATCH, LENGTH)
show("words", words)
show("topics", topics)
show("loss", loss)
for name, weight in w.items():
    show(name, weight)
    show(name + ".gradient", weight.grad)
