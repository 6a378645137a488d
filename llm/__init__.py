"""Chat models, structured calls and the text encoder.

Import the modules themselves: the catalog needs the encoder alone, and must not wait for LangChain.
"""
