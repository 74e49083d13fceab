"""The training loop. Accelerate supplies the devices, mixed precision and torchrun."""

import math
from collections.abc import Callable, Iterator
from itertools import count, islice

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import DistributedDataParallelKwargs
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from grantpath.features.tokens import Texts, Tokens
from grantpath.network.mixing import Mixing
from grantpath.network.tipin import Tipin
from grantpath_training.adversarial import moved_along_gradient
from grantpath_training.checkpoints import Checkpoint
from grantpath_training.corpus import Corpus, drop_fields
from grantpath_training.interpolation import Interpolator
from grantpath_training.losses import LevelLoss
from grantpath_training.settings import Settings

SCARCE_SHARE = 0.15

Rows = NDArray[np.int64]
# The rows' numbers are given with their texts because `fast` reads each row out of its own fold.
TrainingInputs = Callable[[list[Texts], Rows], Tokens]


def start_accelerator() -> Accelerator:
    cuda = torch.cuda.is_available()
    return Accelerator(
        cpu=not cuda,
        mixed_precision=("bf16" if torch.cuda.is_bf16_supported() else "fp16") if cuda else "no",
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)],
    )


def batches(corpus: Corpus, size: int, seed: int) -> Iterator[Rows]:
    """Endless shuffled epochs. A batch holds texts of like length, so that little is padding."""
    for epoch in count():
        rng = np.random.default_rng([seed, epoch])
        found: list[Rows] = []
        for pool in np.split(rng.permutation(len(corpus)), range(16 * size, len(corpus), 16 * size)):
            found += np.split(
                pool[np.argsort(corpus.lengths[pool], kind="stable")], range(size, len(pool), size)
            )
        yield from (found[number] for number in rng.permutation(len(found)))


class Trainer:
    def __init__(
        self,
        network: Tipin,
        inputs: TrainingInputs,
        corpus: Corpus,
        settings: Settings,
        accelerator: Accelerator,
    ) -> None:
        self.network, self.inputs, self.corpus = network, inputs, corpus
        self.settings, self.accelerator = settings, accelerator
        self.loss = LevelLoss(corpus.slots, torch.tensor(corpus.slot_counts), settings).to(accelerator.device)
        self.interpolator = Interpolator(corpus, settings, network.encoder.word_layers)
        # Only while they are scarce: where they are common, a higher weight just skews the rest.
        scarcity = SCARCE_SHARE / max(float(corpus.flags.mean()), 1e-6)
        self.interdisciplinary_weight = max(1, min(settings.interdisciplinary_weight, scarcity))
        self.wrapped, self.optimizer = accelerator.prepare(network, self._optimizer())

    def fit(self, checkpoint: Checkpoint) -> None:
        settings, accelerator = self.settings, self.accelerator
        rank, processes = accelerator.process_index, accelerator.num_processes
        per_epoch = math.ceil(len(self.corpus) / settings.batch_size / processes)
        steps = max(settings.epochs * per_epoch, settings.min_steps)
        steps = min(steps, settings.max_steps or steps)
        done = checkpoint.restore(self.network, self.optimizer)
        if done and accelerator.is_main_process:
            tqdm.write(f"Resuming at step {done} of {steps}")
        own = islice(
            batches(self.corpus, settings.batch_size, settings.seed), done * processes + rank, None, processes
        )
        self.network.train()
        quiet = not accelerator.is_main_process
        progress = tqdm(range(done, steps), "Network", steps, initial=done, disable=quiet, mininterval=1)
        for step, rows in zip(progress, own, strict=False):
            rate = min(
                (step + 1) / max(settings.warmup * steps, 1), (1 - step / steps) / (1 - settings.warmup)
            )
            for group in self.optimizer.param_groups:
                group["lr"] = group["peak"] * rate
            # Seeded by the step, so that a resumed run gives the same model as an unbroken one.
            loss = self._step(rows, np.random.default_rng([settings.seed, step, rank, 1]))
            progress.set_postfix(loss=f"{loss:.3f}", refresh=False)
            if accelerator.is_main_process and (checkpoint.is_due or step + 1 == steps):
                checkpoint.save(self.network, self.optimizer, step + 1)
        accelerator.unwrap_model(self.wrapped, keep_fp32_wrapper=False).eval()

    def _step(self, rows: Rows, rng: np.random.Generator) -> float:
        settings, device = self.settings, self.accelerator.device
        torch.manual_seed(int(rng.integers(2**31)))
        batch = self.corpus.take(rows)
        texts = [
            drop_fields(own, rng) if rng.random() < settings.field_dropout else own for own in batch.texts
        ]
        tokens = [torch.from_numpy(part).to(device) for part in self.inputs(texts, rows)]
        true = torch.from_numpy(batch.slots.targets(batch.ends)).to(device)
        mixing = self.interpolator.draw(batch, rng, device)
        targets = mixing.blend(true) if mixing else true
        flags, flag_weights = self._flag_targets(batch, targets, mixing)
        row_weights = 1 + (self.interdisciplinary_weight - 1) * torch.tensor(batch.flags, device=device)
        if mixing and settings.mixtures_teach == "flag":
            row_weights = row_weights * (mixing.share == 1)

        def loss() -> Tensor:
            logits = self.wrapped(*tokens, mixing, true if settings.history == "true" else None)
            flag_loss = binary_cross_entropy_with_logits(logits.flag[:, 0], flags, flag_weights)
            total: Tensor = (self.loss(logits.slots, targets) * row_weights).mean() + flag_loss
            return total

        self.accelerator.backward(clean := loss())
        if settings.fgm:
            with moved_along_gradient(self.network.encoder.embedding, settings.fgm_epsilon):
                self.accelerator.backward(settings.fgm_weight * loss())
        self.accelerator.clip_grad_norm_(self.wrapped.parameters(), 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return clean.item()

    def _flag_targets(self, batch: Corpus, targets: Tensor, mixing: Mixing | None) -> tuple[Tensor, Tensor]:
        """Mixtures teach the flag only when real interdisciplinary rows are too few to."""
        real = torch.tensor(batch.flags, dtype=torch.float32, device=targets.device)
        if not mixing:
            return real, torch.full_like(real, float(self.corpus.flags.any()))
        if self.corpus.has_real_flags:
            nearest = torch.where(mixing.share < 0.5, real[mixing.partner], real)
            return nearest, ((2 * mixing.share - 1).abs() > 0.8).float()
        disciplines = targets[:, batch.slots.taxonomy.level_slices[batch.flag_level - 1]]
        second = torch.nn.functional.pad(disciplines, (0, 1)).topk(2).values[:, 1]
        return (2 * second).clamp(max=1), torch.ones_like(real)

    def _optimizer(self) -> torch.optim.Optimizer:
        settings = self.settings
        fine_tuned = set(self.network.encoder.pretrained_parameters())
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for parameter in self.network.to(self.accelerator.device).parameters():
            rate = settings.encoder_learning_rate if parameter in fine_tuned else settings.learning_rate
            groups.setdefault((rate, settings.weight_decay if parameter.dim() > 1 else 0), []).append(
                parameter
            )
        return torch.optim.AdamW(
            [
                {"params": group, "peak": rate, "weight_decay": decay}
                for (rate, decay), group in groups.items()
            ],
            fused=True,
        )
