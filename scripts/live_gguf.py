"""Convert a Llama-style SmolLM2 checkpoint to a float16 GGUF file, for the live tests.

Usage: python scripts/live_gguf.py MODEL OUT.gguf
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from transformers import AutoModelForCausalLM, AutoTokenizer

LLAMA = gguf.MODEL_ARCH.LLAMA


def describe_model(out, config):
    head_size = config.hidden_size // config.num_attention_heads
    settings = {
        out.add_file_type: gguf.LlamaFileType.MOSTLY_F16,
        out.add_vocab_size: config.vocab_size,
        out.add_context_length: config.max_position_embeddings,
        out.add_block_count: config.num_hidden_layers,
        out.add_embedding_length: config.hidden_size,
        out.add_feed_forward_length: config.intermediate_size,
        out.add_head_count: config.num_attention_heads,
        out.add_head_count_kv: config.num_key_value_heads,
        out.add_layer_norm_rms_eps: config.rms_norm_eps,
        out.add_rope_dimension_count: head_size,
        out.add_rope_freq_base: config.rope_parameters["rope_theta"],
    }
    for add, value in settings.items():
        add(value)


def describe_tokenizer(out, tokenizer):
    ids = range(len(tokenizer))
    kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.NORMAL}
    special = tokenizer.added_tokens_decoder
    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    settings = {
        out.add_tokenizer_model: "gpt2",
        out.add_tokenizer_pre: "smollm",
        out.add_token_list: tokenizer.convert_ids_to_tokens(list(ids)),
        out.add_token_types: [kinds[number in special] for number in ids],
        out.add_token_merges: [" ".join(pair) for pair in merges],
        out.add_bos_token_id: tokenizer.bos_token_id,
        out.add_eos_token_id: tokenizer.eos_token_id,
        out.add_add_bos_token: tokenizer.encode("") != [],
        out.add_chat_template: tokenizer.chat_template,
    }
    for add, value in settings.items():
        add(value)


def rotary_row_order(rows, head_size):
    """transformers pairs a head's row i with row i + half; llama.cpp wants each pair adjacent."""
    head, place = np.divmod(np.arange(rows), head_size)
    return head * head_size + place // 2 + place % 2 * (head_size // 2)


def convert(name, target):
    model = AutoModelForCausalLM.from_pretrained(name, dtype="float32")
    config = model.config
    draft = target.with_suffix(".part")
    out = gguf.GGUFWriter(draft, gguf.MODEL_ARCH_NAMES[LLAMA])
    out.add_name(Path(name).name)
    describe_model(out, config)
    describe_tokenizer(out, AutoTokenizer.from_pretrained(name))
    renamed = gguf.TensorNameMap(LLAMA, config.num_hidden_layers)
    for path, parameter in model.named_parameters():
        values = parameter.detach().numpy()
        layer = renamed[path.removesuffix(".weight")]
        if layer.endswith(("attn_q", "attn_k")):
            values = values[rotary_row_order(len(values), config.head_dim)]
        out.add_tensor(f"{layer}.weight", values.astype("float16") if values.ndim > 1 else values)
    for write in (out.write_header_to_file, out.write_kv_data_to_file, out.write_tensors_to_file):
        write()
    out.close()
    draft.replace(target)


if __name__ == "__main__":
    convert(sys.argv[1], Path(sys.argv[2]))
