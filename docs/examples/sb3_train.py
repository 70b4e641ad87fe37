"""Trains Stable-Baselines3's PPO. Follow it with: main.py watch runs/sb3"""

from stable_baselines3 import PPO

from core.gym.sb3 import LogScalars, make_vec_arena

arenas = make_vec_arena("horde", n_envs=32, record="runs/sb3")
model = PPO("MlpPolicy", arenas, n_steps=128, batch_size=512, learning_rate=3e-3, n_epochs=4)
model.learn(300_000, callback=LogScalars())
model.save("ppo.zip")
