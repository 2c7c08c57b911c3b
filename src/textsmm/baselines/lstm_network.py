"""The LSTM classifier's network and its training step, in JAX. Only `lstm.py` imports this, and late."""

import os
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from textsmm.models.base import Array

_OPTIMIZER = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam())


class Weights(NamedTuple):
    """The gates lie side by side: input, forget, candidate, output."""

    embedding: Any  # (V, E)
    input: Any  # (E, 4K)
    recurrent: Any  # (K, 4K)
    bias: Any  # (4K,)
    dense: Any  # (K, C)
    dense_bias: Any  # (C,)


def start(embedding: Array, size: int, n_classes: int, rng: np.random.Generator) -> tuple[Weights, Any]:
    """The weights and the optimiser's state, on the CPU, where all that is computed from them then runs."""

    def glorot(*shape: int) -> Array:
        return np.asarray(rng.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape)))

    layers = glorot(embedding.shape[1], 4 * size), glorot(size, 4 * size), np.repeat([0, 1, 0, 0], size)
    arrays = embedding, *layers, glorot(size, n_classes), np.zeros(n_classes)
    # Sums are split among JAX's threads, so the model would depend on the cores. It reads this once.
    os.environ.setdefault("PJRT_NPROC", "2")
    cpu = jax.devices("cpu")[0]
    weights = jax.device_put(Weights(*(array.astype(np.float32) for array in arrays)), cpu)
    return weights, jax.device_put(jax.jit(_OPTIMIZER.init)(weights), cpu)


@jax.jit
def forward(weights: Weights, words: Any, masks: tuple[Any, Any] = (1, 1)) -> tuple[Any, Any]:
    """Each text's largest states, (B, K), and its logits, (B, C).

    `words` is (T, B), with -1 after a text's end. `masks` has dropout's factors for the two layers' outputs.
    """

    def time_step(state: tuple[Any, Any], inputs: Any) -> tuple[tuple[Any, Any], Any]:
        hidden, cell = state
        gates = inputs + hidden @ weights.recurrent
        input_gate, forget_gate, candidate, output_gate = jnp.split(gates, 4, axis=1)
        cell = jax.nn.sigmoid(forget_gate) * cell + jax.nn.sigmoid(input_gate) * jnp.tanh(candidate)
        hidden = jax.nn.sigmoid(output_gate) * jnp.tanh(cell)
        return (hidden, cell), hidden

    zeros = jnp.zeros((words.shape[1], len(weights.recurrent)), jnp.float32)
    inputs = (weights.embedding[words] * masks[0]) @ weights.input + weights.bias
    states, present = jax.lax.scan(time_step, (zeros, zeros), inputs)[1], words[..., None] >= 0
    vectors = jnp.where(present, states, -1).max(axis=0) * present[0]
    return vectors, (vectors * masks[1]) @ weights.dense + weights.dense_bias


def loss(weights: Weights, words: Any, classes: Any, masks: tuple[Any, Any]) -> Any:
    """The cross-entropy over the batch's size. A place with the class -1 is padding, and adds nothing."""
    targets = jax.nn.one_hot(classes, len(weights.dense_bias))
    return optax.softmax_cross_entropy(forward(weights, words, masks)[1], targets).mean()


@jax.jit
def step(weights: Weights, state: Any, rate: float, *batch: Any) -> tuple[Weights, Any]:
    """One step of Adam down `loss`."""
    directions, state = _OPTIMIZER.update(jax.grad(loss)(weights, *batch), state)
    return jax.tree.map(lambda weight, direction: weight - rate * direction, weights, directions), state
