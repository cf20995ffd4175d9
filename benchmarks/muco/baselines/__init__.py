"""The MUCO paper's baselines that miner.cfg cannot be set to run."""
