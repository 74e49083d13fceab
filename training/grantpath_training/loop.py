"""The training loop. Accelerate supplies the devices, mixed precision and torchrun."""

import math
from collections.abc import Iterator, Sequence
from itertools import count, islice

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.optim.lr_scheduler import LambdaLR

from grantpath.network.classifier import Classifier
from grantpath.network.mixup import MixUp
from grantpath_training.adversarial import moved_along_gradient
from grantpath_training.checkpoints import Checkpoint
from grantpath_training.corpus import Corpus, drop_fields
from grantpath_training.encoders.base import TrainableEncoder, as_tensors
from grantpath_training.interpolation import Interpolator
from grantpath_training.losses import LevelLoss
from grantpath_training.recipe import TrainingSettings
from grantpath_training.run import Run

SCARCE_SHARE = 0.15

Rows = NDArray[np.int64]


def build_network(
    encoders: Sequence[TrainableEncoder], corpus: Corpus, settings: TrainingSettings
) -> Classifier:
    return Classifier(
        [encoder.module for encoder in encoders],
        corpus.slots,
        flag_level=corpus.flag_level,
        width=settings.width,
        heads=settings.heads,
        dropout=settings.dropout,
        flat_head=settings.flat_head,
        has_real_flags=corpus.has_real_flags,
        exclusive=settings.loss == "softmax",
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
        network: Classifier,
        encoders: Sequence[TrainableEncoder],
        corpus: Corpus,
        run: Run[TrainingSettings],
    ) -> None:
        self.network, self.encoders, self.corpus, self.run = network, encoders, corpus, run
        settings, accelerator = self.settings, self.accelerator = run.settings, run.accelerator
        self.loss = LevelLoss(corpus.slots, torch.tensor(corpus.slot_counts), settings).to(accelerator.device)
        self.interpolator = Interpolator(corpus, settings, max(own.word_layers for own in network.encoders))
        # Only while they are scarce: where they are common, a higher weight just skews the rest.
        scarcity = SCARCE_SHARE / max(corpus.interdisciplinary_share, 1e-6)
        self.interdisciplinary_weight = max(1, min(settings.interdisciplinary_weight, scarcity))
        per_epoch = math.ceil(len(corpus) / settings.batch_size / accelerator.num_processes)
        self.steps = settings.steps(per_epoch)
        optimizer = self._optimizer()
        self.schedule = LambdaLR(optimizer, self._share_of_learning_rate)
        self.wrapped, self.optimizer, self.scheduler = accelerator.prepare(network, optimizer, self.schedule)

    def fit(self) -> None:
        settings, accelerator = self.settings, self.accelerator
        checkpoint = Checkpoint(self.corpus, self.run)
        checkpoint.restore()
        if done := self.schedule.last_epoch:
            self.run.say(f"Resuming at step {done} of {self.steps}")
        rank, processes = accelerator.process_index, accelerator.num_processes
        all_batches = batches(self.corpus, settings.batch_size, settings.seed)
        own_batches = islice(all_batches, done * processes + rank, None, processes)
        self.network.train()
        with self.run.progress("Network", self.steps, done) as progress:
            for step, rows in zip(range(done, self.steps), own_batches, strict=False):
                # Seeded by the step, so that a resumed run gives the same model as an unbroken one.
                loss = self._step(rows, np.random.default_rng([settings.seed, step, rank, 1]))
                progress.set_postfix(loss=f"{loss:.3f}", refresh=False)
                progress.update()
                if accelerator.is_main_process and (checkpoint.is_due or step + 1 == self.steps):
                    checkpoint.save(step + 1)
        accelerator.unwrap_model(self.wrapped, keep_fp32_wrapper=False).eval()
        accelerator.free_memory()

    def _share_of_learning_rate(self, step: int) -> float:
        """A linear warm-up, then a linear decay."""
        warmup = self.settings.warmup
        return min((step + 1) / max(warmup * self.steps, 1), (1 - step / self.steps) / (1 - warmup))

    def _step(self, rows: Rows, rng: np.random.Generator) -> float:
        settings, device = self.settings, self.accelerator.device
        torch.manual_seed(int(rng.integers(2**31)))
        batch = self.corpus.take(rows)
        texts = [
            drop_fields(own, rng) if rng.random() < settings.field_dropout else own for own in batch.texts
        ]
        inputs = [as_tensors(encoder.training_inputs(texts, rows), device) for encoder in self.encoders]
        true = torch.from_numpy(batch.slots.targets(batch.ends)).to(device)
        mixup = self.interpolator.draw(batch, rng, device)
        targets = mixup.blend(true) if mixup else true
        flags, flag_weights = self._flag_targets(batch, targets, mixup)
        row_weights = 1 + (self.interdisciplinary_weight - 1) * torch.tensor(batch.flags, device=device)
        if mixup and settings.mixtures_teach == "flag":
            row_weights = row_weights * (mixup.share == 1)

        def loss() -> Tensor:
            logits = self.wrapped(inputs, mixup, true if settings.history == "true" else None)
            flag_loss = binary_cross_entropy_with_logits(logits.flag[:, 0], flags, flag_weights)
            total: Tensor = (self.loss(logits.slots, targets) * row_weights).mean() + flag_loss
            return total

        self.accelerator.backward(clean := loss())
        if settings.fgm:
            embeddings = [table for encoder in self.network.encoders for table in encoder.embeddings()]
            with moved_along_gradient(embeddings, settings.fgm_epsilon):
                self.accelerator.backward(settings.fgm_weight * loss())
        self.accelerator.clip_grad_norm_(self.wrapped.parameters(), 1.0)
        self.optimizer.step()
        self.scheduler.step()
        self.optimizer.zero_grad()
        return clean.item()

    def _flag_targets(self, batch: Corpus, targets: Tensor, mixup: MixUp | None) -> tuple[Tensor, Tensor]:
        """Mixtures teach the flag only when real interdisciplinary rows are too few to."""
        real = torch.tensor(batch.flags, dtype=torch.float32, device=targets.device)
        if not self.corpus.has_real_flags and not mixup:
            return real, torch.zeros_like(real)
        if self.corpus.has_real_flags:
            is_known = torch.tensor(batch.flag_is_known, dtype=real.dtype, device=real.device)
            if not mixup:
                return real, is_known
            # A row that is nearly all one proposal has that one's flag.
            nearest = torch.where(
                mixup.share < 0.5, mixup.partner, torch.arange(len(real), device=real.device)
            )
            return real[nearest], is_known[nearest] * ((2 * mixup.share - 1).abs() > 0.8)
        disciplines = targets[:, batch.slots.taxonomy.level_slices[batch.flag_level - 1]]
        second = torch.nn.functional.pad(disciplines, (0, 1)).topk(2).values[:, 1]
        return (2 * second).clamp(max=1), torch.ones_like(real)

    def _optimizer(self) -> torch.optim.Optimizer:
        settings = self.settings
        fine_tuned = {own for encoder in self.network.encoders for own in encoder.pretrained_parameters()}
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for parameter in self.network.to(self.accelerator.device).parameters():
            rate = settings.encoder_learning_rate if parameter in fine_tuned else settings.learning_rate
            groups.setdefault((rate, settings.weight_decay if parameter.dim() > 1 else 0), []).append(
                parameter
            )
        return torch.optim.AdamW(
            [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()],
            fused=True,
        )
