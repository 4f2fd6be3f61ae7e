"""Parts of speech, lemmas, and each verb's subject and object."""
