"""Recipes of kind `teacher`: a tagger on any Hugging Face encoder, to label text for students."""

import json
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import torch
from pydantic import BaseModel, ConfigDict, Field
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from metaphorist.errors import InputError, ModelError
from metaphorist_training.datasets.sets import read_set
from metaphorist_training.loop import Schedule, Task, fit, training_device
from metaphorist_training.mrbert.lessons import Lesson, LessonOptions, Lessons, joint_loss
from metaphorist_training.mrbert.network import OUTPUTS, Answers, NetworkOptions, Tagger
from metaphorist_training.mrbert.pretrained import load_pretrained, marker_builder
from metaphorist_training.mrbert.recipe import TRAINED_FOLDER, held_out_f1
from metaphorist_training.mrbert.samples import MarkedOptions, Sample, gold_sources

_HEAD_FILE = "head.safetensors"
_LAYER_NUMBER = re.compile(r"\.(\d+)\.")


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["teacher"]
    encoder: str  # a hub name or a folder
    train: list[str]
    held_out: str
    marked: MarkedOptions | None = None
    layer_decay: float = Field(default=1, gt=0, le=1)  # of the learning rate, per layer down
    adversarial_norm: float = Field(default=0, ge=0)
    lessons: LessonOptions = LessonOptions()
    schedule: Schedule


class Teacher(Tagger):
    """Its `Answers.states` are those after `state_layer` layers."""

    def __init__(self, source: str, *, dropout: float = 0.0) -> None:
        encoder, self.tokenizer = load_pretrained(source)
        options = NetworkOptions(encoder=source, layout="none")
        super().__init__(marker_builder(self.tokenizer, options, encoder.config.vocab_size))
        self.encoder = encoder
        self.state_layer = -1
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Linear(encoder.config.hidden_size, len(OUTPUTS))

    @classmethod
    def load(cls, folder: Path) -> "Teacher":
        if not (folder / _HEAD_FILE).exists():
            raise ModelError(f"{folder} holds no teacher. `metaphorist train teacher` makes one.")
        teacher = cls(str(folder))
        teacher.head.load_state_dict(load_file(folder / _HEAD_FILE))
        return teacher.eval()

    def save(self, folder: Path) -> None:
        self.encoder.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        save_file(self.head.state_dict(), folder / _HEAD_FILE)

    def forward(self, batch: Mapping[str, Tensor], nudge: Tensor | float = 0) -> Answers:
        """`nudge` is added to the pieces' embeddings, which are (rows, columns, width)."""
        embeddings = self.encoder.get_input_embeddings()(batch["pieces"][batch["grid"]])
        layers = self.encoder(
            inputs_embeds=embeddings + nudge,
            attention_mask=(batch["groups"] == 0).long(),
            output_hidden_states=True,
        )
        cells = batch["cells"][batch["tokens"]]
        top, states = (
            grid.flatten(0, 1).index_select(0, cells).float()
            for grid in (layers.last_hidden_state, layers.hidden_states[self.state_layer])
        )
        with torch.autocast(self.device.type, enabled=False):
            return Answers(self.head(self.dropout(top)), top.new_zeros(1), states)

    def layers_above(self, parameter: str) -> int:
        count = int(self.encoder.config.num_hidden_layers)
        if number := _LAYER_NUMBER.search(parameter):
            return count - 1 - int(number[1])
        return count if "embed" in parameter else 0


def train(recipe: Recipe, *, data: Path, run: Path) -> None:
    torch.manual_seed(recipe.schedule.seed)
    teacher = Teacher(recipe.encoder, dropout=recipe.lessons.dropout).to(training_device())
    passes = recipe.lessons.gold_repeats
    sources = gold_sources(recipe.train, recipe.marked, data=data, parser="given", passes=passes)
    held_out = Sample.of(read_set(recipe.held_out, data), "given")
    task = Task(
        Lessons(teacher.builder, sources, recipe.lessons, recipe.schedule).epoch,
        lambda lesson: _loss(teacher, lesson, recipe),
        lambda: held_out_f1(teacher, held_out),
        rate_factor=lambda name: recipe.layer_decay ** teacher.layers_above(name),
    )
    scores = fit(teacher, task, recipe.schedule, checkpoint=run / "checkpoint.pt")
    (run / "scores.json").write_text(json.dumps(scores))
    teacher.save(run / TRAINED_FOLDER)


def export(recipe: Recipe, *, data: Path, run: Path, output: Path) -> None:
    """A folder for `metaphorist label`. A teacher is not served."""
    if not (run / TRAINED_FOLDER / _HEAD_FILE).exists():
        raise InputError(f"{run} holds no finished run. Finish it with `metaphorist train`.")
    shutil.copytree(run / TRAINED_FOLDER, output, dirs_exist_ok=True)


def _loss(teacher: Teacher, lesson: Lesson, recipe: Recipe) -> Tensor:
    """A second pass learns from embeddings moved to raise the loss (Miyato et al. 2017)."""
    batch = teacher.to_batch(lesson.tensors)
    if not recipe.adversarial_norm:
        return joint_loss(teacher(batch), lesson, recipe.lessons)
    width = teacher.encoder.get_input_embeddings().weight.shape[-1]
    zeros = torch.zeros(*batch["grid"].shape, width, device=teacher.device, requires_grad=True)
    joint_loss(teacher(batch, zeros), lesson, recipe.lessons).backward()
    assert zeros.grad is not None
    nudge = zeros.grad * recipe.adversarial_norm / zeros.grad.norm().clamp(min=1e-12)
    return joint_loss(teacher(batch, nudge), lesson, recipe.lessons)
