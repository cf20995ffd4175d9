"""Mining undefined classes and learning new labels, after MUCO (Tong et al. 2021)."""
