"""A blind set of programs as JAX users write them. Each entry is a function and the shapes of its f32 arguments.

Data is in [0.25, 1.25), so weights are centred and scaled where they are used.
"""

import jax
import jax.numpy as jnp
from jax import lax

PROGRAMS = {}


def program(*shapes):
    def add(function):
        PROGRAMS[function.__name__.replace("_", "-")] = function, shapes
        return function
    return add


def weight(w):
    return (w - 0.75) * (12 / w.shape[0]) ** 0.5


@program((256, 256), (256,), (256, 704), (256, 704), (704, 256))
def ml_rmsnorm_swiglu(x, gain, gate, up, down):
    """The feed-forward half of a Llama layer."""
    h = x * lax.rsqrt(jnp.mean(x ** 2, axis=-1, keepdims=True) + 1e-6) * gain
    return x + (jax.nn.silu(h @ weight(gate)) * (h @ weight(up))) @ weight(down)


@program((8, 48, 48, 64), (64,), (64,), (8, 48, 48, 64))
def ml_groupnorm_grad(x, scale, bias, target):
    """Group normalisation and SiLU, as in a diffusion U-Net, with all gradients."""
    def loss(x, scale, bias):
        g = x.reshape(*x.shape[:3], 8, -1)
        g = (g - g.mean((1, 2, 4), keepdims=True)) / jnp.sqrt(g.var((1, 2, 4), keepdims=True) + 1e-5)
        return jnp.mean((jax.nn.silu(g.reshape(x.shape) * scale + bias) - target) ** 2)
    return jax.value_and_grad(loss, (0, 1, 2))(x, scale, bias)


@program((640, 128), (640, 128))
def ml_contrastive_grad(images, texts):
    """CLIP's symmetric loss and its gradients."""
    def loss(a, b):
        a = a / jnp.linalg.norm(a, axis=1, keepdims=True)
        b = b / jnp.linalg.norm(b, axis=1, keepdims=True)
        logits, labels = a @ b.T / 0.07, jnp.eye(len(a))
        both = jax.nn.log_softmax(logits, axis=0) + jax.nn.log_softmax(logits, axis=1)
        return -jnp.sum(labels * both) / (2 * len(a))
    return jax.value_and_grad(loss, (0, 1))(images, texts)


@program((1024, 3072), (1024, 3072), (1024,), (3072,))
def ml_adafactor_step(w, grad, rows, columns):
    """Factored second moments, update clipping and a relative step size."""
    rms = lambda v: jnp.sqrt(jnp.mean(v ** 2))
    grad = grad - 0.75
    squared = grad ** 2 + 1e-30
    rows = 0.8 * rows + 0.2 * squared.mean(1)
    columns = 0.8 * columns + 0.2 * squared.mean(0)
    update = grad * lax.rsqrt(rows / rows.mean())[:, None] * lax.rsqrt(columns)
    update = update / jnp.maximum(1.0, rms(update))
    return w - 0.1 * jnp.maximum(1e-3, rms(w)) * update, rows, columns


@program((256, 512), (256, 512), (512, 16), (256, 16), (256, 16), (512,))
def ml_selective_scan(u, delta, a_log, b, c, d):
    """Mamba's state-space recurrence."""
    a = -jnp.exp(a_log)

    def step(h, inputs):
        u, dt, b, c = inputs
        h = jnp.exp(dt[:, None] * a) * h + (dt * u)[:, None] * b
        return h, h @ c
    h, y = lax.scan(step, jnp.zeros_like(a), (u, jax.nn.softplus(delta - 3), b, c))
    return y + u * d, h


@program((9, 256, 384))
def science_lattice_boltzmann(f):
    """Two D2Q9 steps of collision and streaming on a torus."""
    moves = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)]
    c = jnp.array(moves, jnp.float32)
    w = jnp.array([4 / 9] + [1 / 9] * 4 + [1 / 36] * 4)[:, None, None]

    def step(_, f):
        rho = f.sum(0)
        u = jnp.einsum("qd,qxy->dxy", c, f) / rho
        cu = jnp.einsum("qd,dxy->qxy", c, u)
        f = f + (w * rho * (1 + 3 * cu + 4.5 * cu ** 2 - 1.5 * (u ** 2).sum(0)) - f) / 1.2
        return jnp.stack([jnp.roll(f[q], move, (0, 1)) for q, move in enumerate(moves)])
    return lax.fori_loop(0, 2, step, f)


@program((8192, 3))
def science_lorenz_ensemble(states):
    """Forty Runge-Kutta steps of many Lorenz systems; the ends, and the mean at each step."""
    def field(s):
        x, y, z = s
        return jnp.array([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])

    def rk4(s, h=0.01):
        k1 = field(s)
        k2 = field(s + h / 2 * k1)
        k3 = field(s + h / 2 * k2)
        return s + h / 6 * (k1 + 2 * k2 + 2 * k3 + field(s + h * k3))

    def step(s, _):
        s = jax.vmap(rk4)(s)
        return s, s.mean(0)
    return lax.scan(step, states, length=40)


@program((16000, 20), (12, 20), (12, 20), (12,))
def science_mixture_em(x, means, scales, weights):
    """One EM step of a Gaussian mixture with diagonal covariances."""
    log_p = jax.scipy.stats.norm.logpdf(x[:, None], means, scales).sum(-1) + jnp.log(weights / weights.sum())
    total = jax.nn.logsumexp(log_p, axis=1, keepdims=True)
    r = jnp.exp(log_p - total)
    n = r.sum(0)
    means = r.T @ x / n[:, None]
    return means, jnp.sqrt(r.T @ x ** 2 / n[:, None] - means ** 2 + 1e-6), n / len(x), total.mean()


@program((12000, 100), (12000,), (100,), (100,))
def science_hmc_logistic(x, y, theta, momentum):
    """Ten leapfrog steps of Hamiltonian Monte Carlo for Bayesian logistic regression."""
    x, y = x - 0.75, (y > 0.75).astype(jnp.float32)

    def energy(theta):
        z = x @ theta
        return jnp.sum(jnp.logaddexp(0.0, z) - y * z) + 0.5 * theta @ theta

    def leapfrog(_, state, h=0.005):
        q, p = state
        q = q + h / 2 * p
        p = p - h * jax.grad(energy)(q)
        return q + h / 2 * p, p
    q, p = lax.fori_loop(0, 10, leapfrog, (theta, momentum))
    return q, p, energy(q) + 0.5 * p @ p


@program((192, 256), (192, 256))
def image_ssim(a, b):
    """The map of structural similarity under an 11-tap Gaussian window, and its mean."""
    window = jnp.exp(-0.5 * (jnp.arange(-5.0, 6.0) / 1.5) ** 2)
    window = window / window.sum()

    def blur(v):
        v = jax.scipy.signal.convolve2d(v, window[:, None], mode="valid")
        return jax.scipy.signal.convolve2d(v, window[None, :], mode="valid")
    b = 0.7 * a + 0.3 * b
    ma, mb = blur(a), blur(b)
    va, vb, cov = blur(a * a) - ma ** 2, blur(b * b) - mb ** 2, blur(a * b) - ma * mb
    ssim = (2 * ma * mb + 1e-4) * (2 * cov + 9e-4) / ((ma ** 2 + mb ** 2 + 1e-4) * (va + vb + 9e-4))
    return ssim, ssim.mean()


@program((480, 640))
def image_bilateral(image):
    """An edge-preserving 5 by 5 filter, with replicated borders."""
    h, w = image.shape
    padded = jnp.pad(image, 2, mode="edge")
    total = norm = 0.0
    for dy in range(5):
        for dx in range(5):
            other = padded[dy:dy + h, dx:dx + w]
            k = jnp.exp(-((dy - 2) ** 2 + (dx - 2) ** 2) / 4.5 - (other - image) ** 2 / 0.08)
            total, norm = total + k * other, norm + k
    return total / norm


@program((160240,), (201, 80))
def signal_log_mel(audio, filters):
    """Ten seconds of speech: pre-emphasis, Hann frames, a DFT as a product, log-mel bands, mean normalisation."""
    audio = audio - 0.75
    audio = jnp.append(audio[0], audio[1:] - 0.97 * audio[:-1])
    frames = audio[160 * jnp.arange(1000)[:, None] + jnp.arange(400)] * jnp.hanning(400)
    angle = 2 * jnp.pi / 400 * jnp.outer(jnp.arange(400), jnp.arange(201))
    power = (frames @ jnp.cos(angle)) ** 2 + (frames @ jnp.sin(angle)) ** 2
    mel = jnp.log10(jnp.maximum(power @ filters, 1e-10))
    return mel - mel.mean(0)
