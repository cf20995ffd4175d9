"""The MUCO paper's rivals that are no setting of miner.cfg."""
