"""Serving the BiLSTM-CRF."""
