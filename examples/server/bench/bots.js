// A process of bots that walk in circles. Usage: node bots.js PORT COUNT
import { once } from 'node:events';
import mineflayer from 'mineflayer';

const [port, count] = process.argv.slice(2).map(Number);
for (let number = 0; number < count; number++) {
  const bot = mineflayer.createBot({ host: '127.0.0.1', port, username: `bot${number}`, version: '1.21.4', auth: 'offline' });
  await once(bot, 'spawn');
  bot.setControlState('forward', true);
  bot.setControlState('jump', true);
  bot.entity.yaw = number;
  bot.on('physicsTick', () => (bot.entity.yaw += 0.1));
}
process.send('joined');
process.on('disconnect', () => process.exit());
