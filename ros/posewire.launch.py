"""ros2 launch ros/posewire.launch.py height_m:=1.2 image:=/camera/image_raw rviz:=true"""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, ExecuteProcess
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    track = [
        *("posewire", "track", ["ros2://", LaunchConfiguration("image")]),
        *("--launch", "robot", "--out", "ros2://", "--headless"),
        *("--set", ["ground.height_m=", LaunchConfiguration("height_m")]),
        *("--set", ["ground.odometry=", LaunchConfiguration("odometry")]),
    ]
    rviz = ["rviz2", "-d", str(Path(__file__).with_name("posewire.rviz"))]
    return LaunchDescription(
        [
            DeclareLaunchArgument("height_m", description="Of the lens above the floor"),
            DeclareLaunchArgument("image", default_value="/camera/image_raw"),
            DeclareLaunchArgument("odometry", default_value="/odom"),
            DeclareLaunchArgument("rviz", default_value="false"),
            ExecuteProcess(cmd=track, output="screen"),
            ExecuteProcess(cmd=rviz, condition=IfCondition(LaunchConfiguration("rviz"))),
        ]
    )
