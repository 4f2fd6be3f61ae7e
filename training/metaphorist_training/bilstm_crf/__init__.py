"""The BiLSTM-CRF: its network, recipe and export."""
