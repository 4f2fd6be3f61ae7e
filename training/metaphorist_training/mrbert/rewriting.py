"""New sentences from old ones: a masked language model replaces some of their content words.

A student learns a word's senses only in the contexts that it sees. Rewritten copies, labelled
afresh by the teacher, show it several times as many (as in TinyBERT: Jiao et al. 2020).
"""

import random
from itertools import chain, pairwise

import torch
from tokenizers import Tokenizer
from transformers import AutoModelForMaskedLM, AutoTokenizer

from metaphorist.mrbert.pieces import Pieces
from metaphorist.runtime.batches import plan_batches
from metaphorist.tokens import CONTENT_POS, Batch

_MASKED_SHARE = 0.35  # of content words
_CANDIDATES = 200
_TEMPERATURE = 1.3  # above 1, so that rare words turn up too
_MAX_PIECES = 256  # longer sentences stay as they are


class Rewriter:
    def __init__(self, encoder: str, device: torch.device) -> None:
        tokenizer = AutoTokenizer.from_pretrained(encoder)
        self._ends = tokenizer.cls_token_id, tokenizer.sep_token_id
        self._mask_id, self._padding_id = tokenizer.mask_token_id, tokenizer.pad_token_id
        backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._pieces = Pieces(backend, unknown_id=tokenizer.unk_token_id)
        self._model = AutoModelForMaskedLM.from_pretrained(encoder).to(device).eval()
        self._device = device
        size = self._model.config.vocab_size
        self._words = [backend.decode([piece]).strip() for piece in range(size)]
        is_word = [
            len(word) > 1 and word.isascii() and word.isalpha() and self._pieces[word] == [piece]
            for piece, word in enumerate(self._words)
        ]
        self._is_not_word = ~torch.tensor(is_word, device=device)

    @torch.no_grad()
    def rewrite(self, parsed: Batch, *, seed: int) -> list[list[str]]:
        """Each word is replaced by one word."""
        sentences = [parsed.forms[start:end] for start, end in pairwise(parsed.edges.tolist())]
        chance = random.Random(seed)
        torch.manual_seed(seed)
        rows, targets = [], []
        for number, (forms, parse) in enumerate(zip(sentences, parsed.parses(), strict=True)):
            row, masked = [self._ends[0]], []
            for index, (form, tag) in enumerate(zip(forms, parse.pos, strict=True)):
                if tag in CONTENT_POS and form.isalpha() and chance.random() < _MASKED_SHARE:
                    masked.append((number, index, self._pieces[form][0]))
                    row.append(self._mask_id)
                else:
                    row += self._pieces[form]
            if masked and len(row) < _MAX_PIECES:
                rows.append([*row, self._ends[1]])
                targets.append(masked)
        budget = 32_768 if self._device.type == "cuda" else 1024
        for batch in plan_batches([len(row) for row in rows], budget=budget):
            places = list(chain.from_iterable(targets[i] for i in batch))
            pieces = self._sample([rows[i] for i in batch], [place[2] for place in places])
            for (number, index, _), piece in zip(places, pieces, strict=True):
                sentences[number][index] = self._words[piece]
        return sentences

    def _sample(self, rows: list[list[int]], originals: list[int]) -> list[int]:
        width = max(map(len, rows))
        padded = [row + [self._padding_id] * (width - len(row)) for row in rows]
        ids = torch.tensor(padded, device=self._device)
        states = self._model.base_model(ids, attention_mask=ids != self._padding_id)[0]
        head = getattr(self._model, "lm_head", None) or self._model.cls  # RoBERTa's, or BERT's
        logits = head(states[ids == self._mask_id]).masked_fill(self._is_not_word, -torch.inf)
        logits.scatter_(1, torch.tensor(originals, device=self._device)[:, None], -torch.inf)
        best = logits.topk(min(_CANDIDATES, logits.shape[1]))
        choice = torch.multinomial((best.values.float() / _TEMPERATURE).softmax(1), 1)
        return list(best.indices.gather(1, choice)[:, 0].tolist())
